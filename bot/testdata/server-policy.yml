# The server's policy in the random histories.
branches: [main, release]
threshold: 3
