"""One worker and one learner, which run any job, and the messages between them."""
