"""What forests and rules share: encoded columns, the tree grower and the node table."""
