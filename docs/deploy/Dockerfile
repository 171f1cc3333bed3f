# Build from the repository's root:  docker build -f docs/deploy/Dockerfile -t gate .
ARG GO_IMAGE=golang:1.26
# Users' code runs with this image's python3, and can import what is installed in it.
ARG PYTHON_IMAGE=python:3.13-slim

FROM ${GO_IMAGE} AS build
WORKDIR /source
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -buildvcs=false -ldflags=-s -o /gate ./cmd/gate

FROM ${PYTHON_IMAGE}
RUN echo gate:x:10001:10001::/var/lib/gate:/usr/sbin/nologin >>/etc/passwd && echo gate:x:10001: >>/etc/group \
    && install -d -m 700 -o 10001 -g 10001 /var/lib/gate /var/cache/gate
COPY --from=build /gate /usr/local/bin/gate
ENV XDG_CACHE_HOME=/var/cache/gate
# A number, so that Kubernetes can tell that it is not root.
USER 10001:10001
WORKDIR /var/lib/gate
EXPOSE 8750
ENTRYPOINT ["gate"]
CMD ["serve", "--state", "/var/lib/gate", "--listen", ":8750"]
