"""Installing and operating Groundwell on a database and a cloud."""
