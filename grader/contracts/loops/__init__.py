"""The contracts of training loops. Each drives its own toys, and all note what happens in one `EventLog`."""
