skep_test(roles SOURCES chooser_test.cpp sysfs_test.cpp LIBRARIES skep::roles)
