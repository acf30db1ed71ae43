spec_version: 1
name: vendmarket
version: 0.2.0
type: space
runtime: fastapi
port: 7860
