skep_library(custom_front SOURCES front.cpp PUBLIC skep::client_core)
