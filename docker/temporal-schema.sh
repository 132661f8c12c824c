#!/bin/sh
# Creates Temporal's tables or brings them up to date, before each start of the server.
set -eu

for store in temporal:temporal temporal_visibility:visibility; do
  tool="temporal-sql-tool --plugin postgres12 --ep postgres -p 5432 -u holdfast --db ${store%:*}"
  $tool setup-schema -v 0.0
  $tool update-schema -d "/etc/temporal/schema/postgresql/v12/${store#*:}/versioned"
done
