#!/bin/sh
# Creates the namespace in TEMPORAL_NAMESPACE, and Pressrun's search attribute. Safe to repeat.
set -eu

set_up() {
    temporal operator namespace describe --namespace "$TEMPORAL_NAMESPACE" >/dev/null 2>&1 ||
        temporal operator namespace create --namespace "$TEMPORAL_NAMESPACE" --retention 72h ||
        return 1
    temporal operator search-attribute create --namespace "$TEMPORAL_NAMESPACE" --name PressrunReport --type Keyword
}

# The server may still be starting, and a new namespace takes some seconds to become known.
for _ in $(seq 60); do
    set_up && exit 0
    sleep 2
done
exit 1
