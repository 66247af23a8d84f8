"""Line segments: the papers' features, and a model that bears broken and shortened ones."""
