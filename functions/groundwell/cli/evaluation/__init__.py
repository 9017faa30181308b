"""`groundwell eval`: scoring search on questions whose answers are known."""
