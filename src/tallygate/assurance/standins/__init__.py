"""What a stage has in place of the outside world. Each writes down what reaches it, and checks nothing."""
