skep_python_test(limits limits_test.py)
