"""What the tests build, and the clients that they ask with."""
