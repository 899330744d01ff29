"""The exercise: its solutions, its checks and a class's answers. The `.txt` files run inside a contender."""
