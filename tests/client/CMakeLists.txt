skep_test(client SOURCES blobs_test.cpp driver_test.cpp library_test.cpp LIBRARIES skep::memory_grid)
