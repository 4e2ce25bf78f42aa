"""Reading `/digest` comments, and storing the choices that they make."""
