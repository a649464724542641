-- name: InsertPlan :exec
INSERT INTO plans (id, fabric, state, body, result) VALUES ($1, $2, $3, $4, '');

-- name: UpdatePlan :exec
UPDATE plans SET state = $2, body = $3, result = $4 WHERE id = $1 AND state = 'running';

-- name: GetPlan :one
SELECT * FROM plans WHERE id = $1;

-- name: ListPlans :many
SELECT * FROM plans WHERE fabric = $1 AND id < sqlc.arg(below) ORDER BY id DESC LIMIT CAST(sqlc.arg(most) AS BIGINT);

-- name: RunningPlans :many
SELECT id FROM plans WHERE state = 'running';

-- name: InsertRollout :execrows
INSERT INTO rollouts (id, fabric, plan, state, active, version, body) VALUES ($1, $2, $3, $4, $5, 1, $6) ON CONFLICT DO NOTHING;

-- name: UpdateRollout :execrows
UPDATE rollouts SET state = $2, active = $3, body = $4, version = version + 1 WHERE id = $1 AND version = $5;

-- name: GetRollout :one
SELECT * FROM rollouts WHERE id = $1;

-- name: GetRolloutVersion :one
SELECT version FROM rollouts WHERE id = $1;

-- name: ListRollouts :many
SELECT * FROM rollouts WHERE (CAST(sqlc.arg(fabric) AS TEXT) = '' OR fabric = sqlc.arg(fabric)) AND id < sqlc.arg(below)
ORDER BY id DESC LIMIT CAST(sqlc.arg(most) AS BIGINT);

-- name: ActiveRollouts :many
SELECT * FROM rollouts WHERE active OR state IN ('running', 'rolling-back', 'paused');

-- name: InsertPush :execrows
INSERT INTO pushes (id, rollout, wave, fabric, device, state, active, epoch, owner, round, job, record, before_snapshot, target, after_snapshot, transcript, started_at, updated_at)
VALUES ($1, $2, $3, $4, $5, $6, TRUE, 0, '', 0, $7, $8, '', '', '', $9, $10, $10) ON CONFLICT DO NOTHING;

-- name: GetPush :one
SELECT * FROM pushes WHERE id = $1;

-- name: GetNewestPush :one
SELECT newest.* FROM pushes newest JOIN pushes given ON given.fabric = newest.fabric AND given.device = newest.device
WHERE given.id = $1 ORDER BY newest.id DESC LIMIT 1;

-- name: TakePush :one
UPDATE pushes SET epoch = epoch + 1, owner = $3 WHERE id = $1 AND epoch = $2 AND active RETURNING *;

-- name: DisownPushes :exec
UPDATE pushes SET owner = '' WHERE owner = $1 AND active;

-- name: GetLease :one
SELECT epoch, owner, active FROM pushes WHERE id = $1;

-- name: BeginPush :execrows
UPDATE pushes SET before_snapshot = $3, target = $4 WHERE id = $1 AND epoch = $2 AND before_snapshot = '';

-- name: SavePush :execrows
UPDATE pushes SET state = $3, active = $4, record = $5, after_snapshot = $6, transcript = $7, updated_at = $8 WHERE id = $1 AND epoch = $2;

-- name: ReopenPush :execrows
UPDATE pushes SET state = $2, active = $3, record = $4, updated_at = $5, owner = '', round = round + 1
WHERE pushes.id = $1 AND NOT active AND NOT EXISTS (
    SELECT 1 FROM pushes later WHERE later.fabric = pushes.fabric AND later.device = pushes.device AND later.id > pushes.id
);

-- name: ListPushes :many
SELECT id, rollout, wave, device, job, record, before_snapshot, after_snapshot, started_at, updated_at FROM pushes WHERE rollout = $1 ORDER BY id;

-- name: PageOfPushes :many
SELECT id, rollout, wave, device, job, record, before_snapshot, after_snapshot, started_at, updated_at FROM pushes
WHERE rollout = $1 AND (CAST(sqlc.arg(wave) AS BIGINT) = 0 OR wave = sqlc.arg(wave)) AND id > sqlc.arg(above) ORDER BY id LIMIT CAST(sqlc.arg(most) AS BIGINT);

-- name: ListTurns :many
SELECT id, device, state, CAST(CASE WHEN record LIKE '%"error":%' THEN record ELSE '' END AS TEXT) AS troubled
FROM pushes WHERE rollout = $1 AND wave = $2;

-- name: CountWave :many
SELECT state, count(*) AS pushes FROM pushes WHERE rollout = $1 AND wave = $2 GROUP BY state;

-- name: CountPushes :many
SELECT wave, state, count(*) AS pushes FROM pushes WHERE rollout = $1 GROUP BY wave, state;

-- name: ActivePushes :many
SELECT id, round FROM pushes WHERE active;

-- name: DevicesInDoubt :many
SELECT p.device FROM pushes p
WHERE p.fabric = $1 AND (p.active OR p.state = 'needs-attention' AND NOT EXISTS (
    SELECT 1 FROM pushes later
    WHERE later.fabric = p.fabric AND later.device = p.device AND later.id > p.id AND later.state IN ('done', 'unchanged')
));

-- name: PutFreeze :exec
INSERT INTO freezes (fabric, device, reason, actor, created_at) VALUES ($1, $2, $3, $4, $5)
ON CONFLICT (fabric, device) DO UPDATE SET reason = excluded.reason, actor = excluded.actor, created_at = excluded.created_at;

-- name: DeleteFreeze :execrows
DELETE FROM freezes WHERE fabric = $1 AND device = $2;

-- name: ListFreezes :many
SELECT * FROM freezes WHERE fabric = $1 ORDER BY device;
