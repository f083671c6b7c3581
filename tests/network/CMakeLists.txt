# Each runs alone: on a crowded machine the wait for a core would be measured as distance.
skep_python_test(network sites_test.py RUN_SERIAL ON)
