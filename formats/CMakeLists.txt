skep_library(formats
  SOURCES
    audio.cpp audio_container.cpp bar_chart.cpp
    columns.cpp delay_table.cpp delimiter.cpp encoding.cpp ffmpeg.cpp gaps.cpp grid_map.cpp lines.cpp
    matrix_market.cpp npy.cpp npy_description.cpp npy_type.cpp number.cpp plot.cpp plot_axis.cpp
    read.cpp rows.cpp scatter.cpp sink.cpp source.cpp table.cpp table_head.cpp table_plan.cpp
    table_sample.cpp table_survey.cpp time_axis.cpp timestamp.cpp write.cpp zip.cpp
  PUBLIC skep::wire
  PRIVATE FastFloat::fast_float PkgConfig::minizip PkgConfig::sndfile)
