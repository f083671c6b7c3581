skep_python_test(releases releases_test.py)
