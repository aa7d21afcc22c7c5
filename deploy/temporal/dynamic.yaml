# By default a workflow gets one round of activities in 100 ms.
history.transferProcessorMaxPollRPS:
  - value: 1000
