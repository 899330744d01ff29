"""Where code is run: on this machine, in a container or on a cluster.

A *job* is a function of a `Context`. It is the same in every place, and `choosing.py` picks one. `remote.py` carries
the course to another place and opens it there, for both `cluster.py` and `containers.py`. `images.py` builds what a
container starts from, and `inside.py` is the process in it. What comes back is bytes or JSON, and never a pickle.
"""
