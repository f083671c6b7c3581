foreach(topic access data jobs)
  skep_python_test(web ${topic}_test.py)
endforeach()
