company:
  hosts:
    - api.example.org
    - "**.internal.example.org"
