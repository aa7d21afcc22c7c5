#!/bin/sh
# Creates Temporal's two databases, or brings their schemas up to this image's version. Safe to repeat.
set -eu

# The defaults are Compose's. The tool reads the password from SQL_PASSWORD.
: "${SQL_HOST:=postgres}" "${SQL_PORT:=5432}" "${SCHEMAS:=/etc/temporal/schema}"

migrate() {
    tool="temporal-sql-tool --plugin postgres12 --ep $SQL_HOST -p $SQL_PORT -u temporal --db $1"
    $tool create
    $tool setup-schema -v 0.0
    $tool update-schema -d "$SCHEMAS/postgresql/v12/$2/versioned"
}

migrate temporal temporal
migrate temporal_visibility visibility
