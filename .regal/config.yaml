project:
  roots:
    - policies
