-- name: PutBlob :exec
INSERT INTO blobs (hash, data, created_at) SELECT sqlc.arg(hash), sqlc.arg(data), sqlc.arg(created_at)
WHERE NOT EXISTS (SELECT 1 FROM blobs b WHERE b.hash = sqlc.arg(hash) AND b.created_at > sqlc.arg(fresh_after))
ON CONFLICT (hash) DO UPDATE SET created_at = excluded.created_at;

-- name: GetBlob :one
SELECT data FROM blobs WHERE hash = $1;

-- name: InsertFabric :execrows
INSERT INTO fabrics (name, version, body, devices, links, updated_at) VALUES ($1, 1, $2, $3, $4, $5) ON CONFLICT DO NOTHING;

-- name: UpdateFabric :execrows
UPDATE fabrics SET version = version + 1, body = $2, devices = $3, links = $4, updated_at = $5 WHERE name = $1 AND version = $6;

-- name: GetFabric :one
SELECT * FROM fabrics WHERE name = $1;

-- name: GetFabricInfo :one
SELECT name, version, devices, links, updated_at FROM fabrics WHERE name = $1;

-- name: ListFabrics :many
SELECT name, version, devices, links, updated_at FROM fabrics ORDER BY name;

-- name: DeleteFabric :execrows
DELETE FROM fabrics WHERE name = $1 AND NOT EXISTS (SELECT 1 FROM rollouts WHERE fabric = $1 AND (active OR state IN ('running', 'rolling-back', 'paused')));

-- name: InsertContract :execrows
INSERT INTO contracts (fabric, version, source, body, author, created_at) VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT DO NOTHING;

-- name: ListContracts :many
SELECT * FROM contracts WHERE fabric = $1 AND version < sqlc.arg(below) ORDER BY version DESC LIMIT CAST(sqlc.arg(most) AS BIGINT);

-- name: PutCredential :exec
INSERT INTO credentials (name, sealed, stopped, updated_at) VALUES ($1, $2, '', $3)
ON CONFLICT (name) DO UPDATE SET sealed = excluded.sealed, stopped = '', updated_at = excluded.updated_at;

-- name: StopCredential :execrows
UPDATE credentials SET stopped = $2, updated_at = $3 WHERE name = $1;

-- name: GetCredential :one
SELECT * FROM credentials WHERE name = $1;

-- name: ListCredentials :many
SELECT * FROM credentials ORDER BY name;

-- name: DeleteCredential :execrows
DELETE FROM credentials WHERE name = $1;

-- name: InsertSnapshot :exec
INSERT INTO snapshots (id, fabric, device, platform, reason, facts, settings, derived, taken_at, seen_at)
VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $9);

-- name: TouchSnapshot :exec
UPDATE snapshots SET seen_at = $2 WHERE id = $1;

-- name: GetSnapshot :one
SELECT * FROM snapshots WHERE id = $1;

-- name: ListSnapshots :many
SELECT * FROM snapshots WHERE fabric = $1 AND device = $2 AND id < sqlc.arg(below) ORDER BY id DESC LIMIT CAST(sqlc.arg(most) AS BIGINT);

-- name: LatestSnapshots :many
SELECT * FROM snapshots WHERE id IN (SELECT max(s.id) FROM snapshots s WHERE s.fabric = $1 GROUP BY s.device);

-- name: InsertEvent :exec
INSERT INTO events (id, at, fabric, actor, token, kind, subject, message) VALUES ($1, $2, $3, $4, $5, $6, $7, $8);

-- name: ListEvents :many
SELECT * FROM events
WHERE id < sqlc.arg(below)
  AND (CAST(sqlc.arg(fabric) AS TEXT) = '' OR fabric = sqlc.arg(fabric))
  AND (CAST(sqlc.arg(subject) AS TEXT) = '' OR subject = sqlc.arg(subject))
  AND (CAST(sqlc.arg(actor) AS TEXT) = '' OR actor = sqlc.arg(actor))
  AND kind LIKE CAST(sqlc.arg(kind) AS TEXT) ESCAPE '!' AND at >= sqlc.arg(since) AND at < sqlc.arg(until)
  AND lower(actor || ' ' || token || ' ' || kind || ' ' || subject || ' ' || message) LIKE lower(sqlc.arg(pattern)) ESCAPE '!'
ORDER BY id DESC LIMIT CAST(sqlc.arg(most) AS BIGINT);

-- name: Beat :exec
INSERT INTO executors (id, beat_at) VALUES ($1, $2) ON CONFLICT (id) DO UPDATE SET beat_at = excluded.beat_at;

-- name: ListExecutors :many
SELECT * FROM executors;

-- name: DeleteExecutors :exec
DELETE FROM executors WHERE beat_at < $1 AND beat_at > 0;

-- name: ClaimKey :one
INSERT INTO idempotency_keys (actor, name, request, resource, created_at) VALUES ($1, $2, $3, $4, $5)
ON CONFLICT (actor, name) DO UPDATE SET actor = excluded.actor
RETURNING request, resource;
