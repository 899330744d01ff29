"""The marking desk: a batch's output folder, in the browser. It grades nothing, and leaves that to `grader batch`."""
