skep_python_test(example examples_test.py)
