"""One module for each kind of file. Each has a `read`, which parts what a person sees from what is hidden."""
