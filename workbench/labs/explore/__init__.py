"""The Explore lab: a measure over one or two settings of a learner."""
