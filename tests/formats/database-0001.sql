BEGIN TRANSACTION;
CREATE TABLE alembic_version (
	version_num VARCHAR(32) NOT NULL,
	CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "alembic_version" VALUES('0001');
CREATE TABLE audit_log (
	id INTEGER NOT NULL,
	at DATETIME NOT NULL,
	actor TEXT NOT NULL,
	address TEXT,
	action TEXT NOT NULL,
	subject TEXT NOT NULL,
	detail TEXT NOT NULL,
	CONSTRAINT pk_audit_log PRIMARY KEY (id)
);
CREATE TABLE baselines (
	id INTEGER NOT NULL,
	series_id INTEGER NOT NULL,
	statistics TEXT NOT NULL,
	points JSON NOT NULL,
	jobs JSON NOT NULL,
	reason TEXT NOT NULL,
	"by" TEXT NOT NULL,
	at DATETIME NOT NULL,
	CONSTRAINT pk_baselines PRIMARY KEY (id),
	CONSTRAINT fk_baselines_series_id FOREIGN KEY(series_id) REFERENCES series (id) ON DELETE CASCADE
);
CREATE TABLE deliveries (
	id VARCHAR(32) NOT NULL,
	job_id VARCHAR(32),
	destination TEXT NOT NULL,
	event TEXT NOT NULL,
	payload JSON NOT NULL,
	state TEXT NOT NULL,
	attempts INTEGER NOT NULL,
	error JSON,
	created_at DATETIME NOT NULL,
	due_at DATETIME NOT NULL,
	give_up_at DATETIME NOT NULL,
	delivered_at DATETIME,
	CONSTRAINT pk_deliveries PRIMARY KEY (id),
	CONSTRAINT fk_deliveries_job_id FOREIGN KEY(job_id) REFERENCES jobs (id) ON DELETE CASCADE
);
INSERT INTO "deliveries" VALUES('a14d64ff517903c54949dd393c1a822c','4abf244bf767a308a620ea1d2fde54a2','hook','job.succeeded','{"id": "4abf244bf767a308a620ea1d2fde54a2", "analysis": "score", "state": "succeeded", "progress": 1.0, "film": "9e289539614a78415b9e15ba613201c8", "others": [], "mask": null, "request": {"analysis": "score", "phantom": "ours", "pixel_size": null, "features": "best", "protocol": null, "unit": null}, "source": "api", "submitted_by": null, "phantom": "ours", "phantom_version": 1, "verdict": "no_baseline", "summary": {"quality_index": 13.308781949884844, "passed": true, "totals": {"fibre": 3.5, "specks": 4.5, "mass": 4.0}}, "error": null, "files": ["details.csv", "overlay.png", "result.json"], "flags": [], "attempts": 1, "reanalysis_of": null, "created_at": "2027-01-04T20:06:45.498000Z", "started_at": "2027-01-04T20:06:45.570000Z", "finished_at": "2027-01-04T20:06:46.172000Z"}','pending',0,NULL,'2027-01-04 20:06:46.234000','2027-01-04 20:06:46.234000','2027-01-11 20:06:46.234000',NULL);
INSERT INTO "deliveries" VALUES('14fa33b4c88f8c588a4699796453686b','fc7ab576b7aea119eb06dfd5c2123a21','hook','job.rejected','{"id": "fc7ab576b7aea119eb06dfd5c2123a21", "analysis": "enrol", "state": "rejected", "progress": 1.0, "film": "436b66b63198df573ed30c917b96af4c", "others": [], "mask": null, "request": {"analysis": "enrol", "name": "qc", "kind": "tormam", "regions": null, "pixel_size": null}, "source": "api", "submitted_by": null, "phantom": null, "phantom_version": null, "verdict": null, "summary": {}, "error": {"code": "empty", "message": "The file is empty."}, "files": [], "flags": [], "attempts": 1, "reanalysis_of": null, "created_at": "2027-01-04T20:06:45.549000Z", "started_at": "2027-01-04T20:06:46.252000Z", "finished_at": "2027-01-04T20:06:46.808000Z"}','pending',0,NULL,'2027-01-04 20:06:46.810000','2027-01-04 20:06:46.810000','2027-01-11 20:06:46.810000',NULL);
CREATE TABLE film_notes (
	id INTEGER NOT NULL,
	point_id INTEGER NOT NULL,
	text TEXT NOT NULL,
	"by" TEXT NOT NULL,
	at DATETIME NOT NULL,
	CONSTRAINT pk_film_notes PRIMARY KEY (id),
	CONSTRAINT fk_film_notes_point_id FOREIGN KEY(point_id) REFERENCES points (id) ON DELETE CASCADE
);
CREATE TABLE films (
	id VARCHAR(32) NOT NULL,
	sha256 VARCHAR(64) NOT NULL,
	size BIGINT NOT NULL,
	instance_key TEXT,
	uid_reused BOOLEAN NOT NULL,
	created_at DATETIME NOT NULL,
	staged_until DATETIME,
	CONSTRAINT pk_films PRIMARY KEY (id),
	CONSTRAINT uq_films_sha256 UNIQUE (sha256)
);
INSERT INTO "films" VALUES('9e289539614a78415b9e15ba613201c8','5aa28e9eb8b3ff759fb4c9f0d9efa34104d0819f8f8f86caff66e25c67efe40d',6366824,'0e0c608cda9112c5969d591fcabd97d53e6666d1e3e9937b2b9c73428afb1585',0,'2027-01-04 20:06:45.497000',NULL);
INSERT INTO "films" VALUES('436b66b63198df573ed30c917b96af4c','e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855',0,NULL,0,'2027-01-04 20:06:45.549000',NULL);
INSERT INTO "films" VALUES('88b9c68598ca0e82e42279617145acee','1c5e95f69bb22aef7c11683dbf81f2bab7bbf77b028014a112bc68e051ba1a79',2,NULL,0,'2027-01-04 20:06:46.845000',NULL);
CREATE TABLE job_films (
	job_id VARCHAR(32) NOT NULL,
	film_id VARCHAR(32) NOT NULL,
	CONSTRAINT pk_job_films PRIMARY KEY (job_id, film_id),
	CONSTRAINT fk_job_films_film_id FOREIGN KEY(film_id) REFERENCES films (id),
	CONSTRAINT fk_job_films_job_id FOREIGN KEY(job_id) REFERENCES jobs (id) ON DELETE CASCADE
);
INSERT INTO "job_films" VALUES('4abf244bf767a308a620ea1d2fde54a2','9e289539614a78415b9e15ba613201c8');
INSERT INTO "job_films" VALUES('fc7ab576b7aea119eb06dfd5c2123a21','436b66b63198df573ed30c917b96af4c');
INSERT INTO "job_films" VALUES('45a74433a7915772feda6fcc109fcc60','88b9c68598ca0e82e42279617145acee');
CREATE TABLE jobs (
	number INTEGER NOT NULL,
	id VARCHAR(32) NOT NULL,
	analysis TEXT NOT NULL,
	state TEXT NOT NULL,
	film VARCHAR(32) NOT NULL,
	others JSON NOT NULL,
	mask VARCHAR(32),
	request JSON NOT NULL,
	fingerprint VARCHAR(64) NOT NULL,
	candidates JSON NOT NULL,
	source TEXT NOT NULL,
	submitted_by TEXT,
	routes JSON NOT NULL,
	flags JSON NOT NULL,
	reanalysis_of VARCHAR(32),
	attempts INTEGER NOT NULL,
	phantom TEXT,
	phantom_version INTEGER,
	verdict TEXT,
	summary JSON NOT NULL,
	error JSON,
	folder TEXT,
	files JSON NOT NULL,
	created_at DATETIME NOT NULL,
	started_at DATETIME,
	finished_at DATETIME,
	CONSTRAINT pk_jobs PRIMARY KEY (number),
	CONSTRAINT uq_jobs_id UNIQUE (id)
);
INSERT INTO "jobs" VALUES(1,'4abf244bf767a308a620ea1d2fde54a2','score','succeeded','9e289539614a78415b9e15ba613201c8','[]',NULL,'{"analysis": "score", "phantom": "ours", "pixel_size": null, "features": "best", "protocol": null, "unit": null}','41bfd74cf967c2494ae7d8f8a1bfef6a5dadbe9f4110f951d11e87a39d196fda','["ours@1"]','api',NULL,'{}','[]',NULL,1,'ours',1,'no_baseline','{"quality_index": 13.308781949884844, "passed": true, "totals": {"fibre": 3.5, "specks": 4.5, "mass": 4.0}}',NULL,'jobs/4a/4abf244bf767a308a620ea1d2fde54a2/3ae6633b789f-1','["details.csv", "overlay.png", "result.json"]','2027-01-04 20:06:45.498000','2027-01-04 20:06:45.570000','2027-01-04 20:06:46.172000');
INSERT INTO "jobs" VALUES(2,'fc7ab576b7aea119eb06dfd5c2123a21','enrol','rejected','436b66b63198df573ed30c917b96af4c','[]',NULL,'{"analysis": "enrol", "name": "qc", "kind": "tormam", "regions": null, "pixel_size": null}','13e5175f8154dd1b3633a595ab420018f45ee2a71ccd37f0bbbc383fa0ad53b2','[]','api',NULL,'{}','[]',NULL,1,NULL,NULL,NULL,'{}','{"code": "empty", "message": "The file is empty."}',NULL,'[]','2027-01-04 20:06:45.549000','2027-01-04 20:06:46.252000','2027-01-04 20:06:46.808000');
INSERT INTO "jobs" VALUES(3,'45a74433a7915772feda6fcc109fcc60','match','queued','88b9c68598ca0e82e42279617145acee','[]',NULL,'{"analysis": "match", "options": {"at": [[1, 2]], "region": null, "pixel_size": null, "in_pixel_size": null, "method": "bpm", "fraction": null, "solver": "fast", "rotations": true, "scales": null, "polarity": "bright", "filter": "M", "whole_film": false, "top": 50, "separation": null}}','babc50466a5f33b9159372d6e4fd9aa7a840e438935396922997878821b4ed41','[]','api',NULL,'{}','[]',NULL,0,NULL,NULL,NULL,'{}',NULL,NULL,'[]','2027-01-04 20:06:46.845000',NULL,NULL);
CREATE TABLE limits (
	id INTEGER NOT NULL,
	series_id INTEGER NOT NULL,
	limits TEXT NOT NULL,
	reason TEXT NOT NULL,
	"by" TEXT NOT NULL,
	at DATETIME NOT NULL,
	CONSTRAINT pk_limits PRIMARY KEY (id),
	CONSTRAINT fk_limits_series_id FOREIGN KEY(series_id) REFERENCES series (id) ON DELETE CASCADE
);
INSERT INTO "limits" VALUES(1,1,'{"action_one_in":2000,"warning_one_in":200,"drift_one_in":150,"ewma_weight":0.3,"least_variation":1.0,"tolerances":{"quality_index":15.0,"snr":20.0,"mas":10.0,"pixel_value":10.0},"overdue_after_days":8}','The defaults.','Mammetry','2027-01-04 20:06:46.205000');
CREATE TABLE outcomes (
	analysis TEXT NOT NULL,
	state TEXT NOT NULL,
	code TEXT NOT NULL,
	within_ms BIGINT NOT NULL,
	jobs BIGINT NOT NULL,
	seconds DOUBLE NOT NULL,
	CONSTRAINT pk_outcomes PRIMARY KEY (analysis, state, code, within_ms)
);
INSERT INTO "outcomes" VALUES('score','succeeded','',1000,1,0.602);
INSERT INTO "outcomes" VALUES('enrol','rejected','empty',1000,1,0.556);
CREATE TABLE overrides (
	id INTEGER NOT NULL,
	point_id INTEGER NOT NULL,
	kind TEXT NOT NULL,
	"group" TEXT NOT NULL,
	detail INTEGER NOT NULL,
	machine_grade FLOAT NOT NULL,
	grade FLOAT NOT NULL,
	reason TEXT NOT NULL,
	"by" TEXT NOT NULL,
	at DATETIME NOT NULL,
	CONSTRAINT pk_overrides PRIMARY KEY (id),
	CONSTRAINT fk_overrides_point_id FOREIGN KEY(point_id) REFERENCES points (id) ON DELETE CASCADE
);
CREATE TABLE phantoms (
	name TEXT NOT NULL,
	version INTEGER NOT NULL,
	kind TEXT NOT NULL,
	id TEXT NOT NULL,
	calibration JSON,
	sha256 VARCHAR(64) NOT NULL,
	content BLOB NOT NULL,
	added_by TEXT,
	created_at DATETIME NOT NULL,
	CONSTRAINT pk_phantoms PRIMARY KEY (name, version)
);
INSERT INTO "phantoms" VALUES('ours',1,'acr-dm','92708436e5c5b9e0',NULL,'e8e41d2ca8e0e390e3949c7f1de7d112943b68f9b76a5d6d3dc4b164d9f1b4ea',X'657874656E6473203D20226163722D646D220A',NULL,'2027-01-04 20:06:45.170000');
CREATE TABLE point_jobs (
	job_id VARCHAR(32) NOT NULL,
	point_id INTEGER NOT NULL,
	CONSTRAINT pk_point_jobs PRIMARY KEY (job_id),
	CONSTRAINT fk_point_jobs_point_id FOREIGN KEY(point_id) REFERENCES points (id) ON DELETE CASCADE
);
INSERT INTO "point_jobs" VALUES('4abf244bf767a308a620ea1d2fde54a2',1);
CREATE TABLE points (
	id INTEGER NOT NULL,
	series_id INTEGER,
	job_id VARCHAR(32),
	fingerprint VARCHAR(64) NOT NULL,
	taken_at DATETIME NOT NULL,
	usable BOOLEAN NOT NULL,
	value FLOAT,
	verdict VARCHAR(16) NOT NULL,
	baseline_id INTEGER,
	limits_id INTEGER,
	signed_by TEXT,
	signed_at DATETIME,
	own_setup TEXT,
	observation TEXT NOT NULL,
	judgement TEXT NOT NULL,
	CONSTRAINT pk_points PRIMARY KEY (id),
	CONSTRAINT fk_points_series_id FOREIGN KEY(series_id) REFERENCES series (id),
	CONSTRAINT uq_points_fingerprint UNIQUE (fingerprint)
);
INSERT INTO "points" VALUES(1,1,'4abf244bf767a308a620ea1d2fde54a2','3f0f57adac3473278ee63ff53e7770f5e92c0a6a8525095a31a3ce3ac630a18c','2026-01-05 08:00:00.000000',1,1.33087819498848443085e+01,'no_baseline',NULL,1,NULL,NULL,NULL,'{"taken_at":"2026-01-05T08:00:00","values":{"quality_index":13.308781949884844,"snr":66.38621470336997,"cnr":3.7066064252828195,"noise":1.5063368268069621,"sharpness":1.5449301246127976,"contrast":5.583397760882819,"mas":80.0,"pixel_value":496.4866889893998,"kvp":28.0,"organ_dose":1.2,"thickness":45.0},"primary":"quality_index","uncertainty":0.22407103983436732,"passed":true,"failures":[],"faults":[],"beam":"28 kV, tungsten/rhodium","software":"1","detector_calibrated":null}','{"verdict":"no_baseline","reason":"This series has no baseline to judge the film against.","percent":null,"moved":[],"drifting":false,"ewma":null,"other_beam":false}');
CREATE TABLE readings (
	id INTEGER NOT NULL,
	job_id VARCHAR(32) NOT NULL,
	grades JSON NOT NULL,
	"by" TEXT NOT NULL,
	at DATETIME NOT NULL,
	CONSTRAINT pk_readings PRIMARY KEY (id)
);
CREATE TABLE series (
	id INTEGER NOT NULL,
	unit_id INTEGER NOT NULL,
	"key" VARCHAR(64) NOT NULL,
	setup TEXT NOT NULL,
	baseline_id INTEGER,
	limits_id INTEGER,
	latest_id INTEGER,
	last_usable_at DATETIME,
	films INTEGER NOT NULL,
	unsigned INTEGER NOT NULL,
	unsigned_flagged INTEGER NOT NULL,
	recent JSON,
	overdue_alerted_since DATETIME,
	CONSTRAINT pk_series PRIMARY KEY (id),
	CONSTRAINT fk_series_unit_id FOREIGN KEY(unit_id) REFERENCES units (id) ON DELETE CASCADE,
	CONSTRAINT uq_series_key UNIQUE ("key")
);
INSERT INTO "series" VALUES(1,1,'43464119232110c70ac3edd3097e528a87a2f0ecd6088386e6403b2e1b5d1af2','{"phantom":"ours","phantom_kind":"acr-dm","phantom_id":"92708436e5c5b9e0","protocol":null,"intent":"raw","detector_id":"SIM-D1","algorithm_version":"1","calibration_id":null}',NULL,1,1,'2026-01-05 08:00:00.000000',1,1,0,'[13.308781949884844]',NULL);
CREATE TABLE sessions (
	digest VARCHAR(64) NOT NULL,
	user_name VARCHAR(64),
	token_digest VARCHAR(64),
	expires_at DATETIME NOT NULL,
	CONSTRAINT pk_sessions PRIMARY KEY (digest),
	CONSTRAINT fk_sessions_user_name FOREIGN KEY(user_name) REFERENCES users (name)
);
CREATE TABLE sign_in_attempts (
	id INTEGER NOT NULL,
	name_digest VARCHAR(64) NOT NULL,
	address TEXT NOT NULL,
	at DATETIME NOT NULL,
	CONSTRAINT pk_sign_in_attempts PRIMARY KEY (id)
);
CREATE TABLE signing_keys (
	purpose VARCHAR(32) NOT NULL,
	"key" TEXT NOT NULL,
	CONSTRAINT pk_signing_keys PRIMARY KEY (purpose)
);
CREATE TABLE subscriptions (
	event TEXT NOT NULL,
	destination TEXT NOT NULL,
	CONSTRAINT pk_subscriptions PRIMARY KEY (event, destination)
);
INSERT INTO "subscriptions" VALUES('alert','hook');
INSERT INTO "subscriptions" VALUES('job.rejected','hook');
INSERT INTO "subscriptions" VALUES('job.failed','hook');
INSERT INTO "subscriptions" VALUES('job.succeeded','hook');
CREATE TABLE tasks (
	id VARCHAR(32) NOT NULL,
	job_id VARCHAR(32) NOT NULL,
	queue TEXT NOT NULL,
	step TEXT NOT NULL,
	root VARCHAR(32) NOT NULL,
	part INTEGER NOT NULL,
	"plan" JSON,
	state TEXT NOT NULL,
	attempt INTEGER NOT NULL,
	crashes INTEGER NOT NULL,
	progress FLOAT NOT NULL,
	queued_at DATETIME NOT NULL,
	due_at DATETIME NOT NULL,
	CONSTRAINT pk_tasks PRIMARY KEY (id),
	CONSTRAINT fk_tasks_job_id FOREIGN KEY(job_id) REFERENCES jobs (id) ON DELETE CASCADE
);
INSERT INTO "tasks" VALUES('19769b5872a5b728d85f8b2503c1df37','45a74433a7915772feda6fcc109fcc60','matching','start','19769b5872a5b728d85f8b2503c1df37',0,NULL,'queued',0,0,0.0,'2027-01-04 20:06:46.846000','2027-01-04 20:06:46.846000');
CREATE TABLE tokens (
	digest VARCHAR(64) NOT NULL,
	name VARCHAR(64) NOT NULL,
	role VARCHAR(16) NOT NULL,
	created_at DATETIME NOT NULL,
	expires_at DATETIME,
	revoked_at DATETIME,
	CONSTRAINT pk_tokens PRIMARY KEY (digest)
);
CREATE TABLE trash (
	prefix TEXT NOT NULL,
	due_at DATETIME NOT NULL,
	CONSTRAINT pk_trash PRIMARY KEY (prefix)
);
CREATE TABLE unit_notes (
	id INTEGER NOT NULL,
	unit_id INTEGER NOT NULL,
	event_at DATETIME,
	text TEXT NOT NULL,
	"by" TEXT NOT NULL,
	at DATETIME NOT NULL,
	CONSTRAINT pk_unit_notes PRIMARY KEY (id),
	CONSTRAINT fk_unit_notes_unit_id FOREIGN KEY(unit_id) REFERENCES units (id) ON DELETE CASCADE
);
CREATE TABLE units (
	id INTEGER NOT NULL,
	"key" VARCHAR(64),
	name TEXT NOT NULL,
	description TEXT NOT NULL,
	retired BOOLEAN NOT NULL,
	CONSTRAINT pk_units PRIMARY KEY (id),
	CONSTRAINT uq_units_key UNIQUE ("key")
);
INSERT INTO "units" VALUES(1,'4474033cad3b574910f8e5709c6ba8a1103b76b049603a78961ed4ab48ad3300','SIM','Mammetry Simulator, serial SIM',0);
CREATE TABLE users (
	name VARCHAR(64) NOT NULL,
	role VARCHAR(16) NOT NULL,
	password_hash TEXT NOT NULL,
	created_at DATETIME NOT NULL,
	CONSTRAINT pk_users PRIMARY KEY (name)
);
CREATE TABLE watched_files (
	fingerprint VARCHAR(64) NOT NULL,
	CONSTRAINT pk_watched_files PRIMARY KEY (fingerprint)
);
CREATE TABLE workers (
	id VARCHAR(32) NOT NULL,
	queue TEXT NOT NULL,
	slots INTEGER NOT NULL,
	alive_until DATETIME NOT NULL,
	CONSTRAINT pk_workers PRIMARY KEY (id, queue)
);
CREATE INDEX ix_audit_log_action ON audit_log (action, id);
CREATE INDEX ix_audit_log_actor ON audit_log (actor, id);
CREATE INDEX ix_audit_log_subject ON audit_log (subject, id);
CREATE INDEX ix_films_instance_key ON films (instance_key);
CREATE INDEX ix_films_staged_until ON films (staged_until);
CREATE INDEX ix_jobs_analysis_created_at_number ON jobs (analysis, created_at, number);
CREATE INDEX ix_jobs_created_at_number ON jobs (created_at, number);
CREATE INDEX ix_jobs_fingerprint ON jobs (fingerprint);
CREATE INDEX ix_jobs_phantom_created_at_number ON jobs (phantom, created_at, number);
CREATE INDEX ix_jobs_source_created_at_number ON jobs (source, created_at, number);
CREATE INDEX ix_jobs_state_created_at_number ON jobs (state, created_at, number);
CREATE INDEX ix_jobs_submitted_by_created_at_number ON jobs (submitted_by, created_at, number);
CREATE INDEX ix_jobs_verdict_created_at_number ON jobs (verdict, created_at, number);
CREATE INDEX ix_readings_job_id ON readings (job_id);
CREATE INDEX ix_trash_due_at ON trash (due_at);
CREATE INDEX ix_deliveries_job_id ON deliveries (job_id);
CREATE INDEX ix_deliveries_state_destination_due_at ON deliveries (state, destination, due_at);
CREATE INDEX ix_job_films_film_id ON job_films (film_id);
CREATE INDEX ix_series_unit_id ON series (unit_id);
CREATE INDEX ix_tasks_job_id ON tasks (job_id);
CREATE INDEX ix_tasks_state_queue_queued_at_part ON tasks (state, queue, queued_at, part);
CREATE INDEX ix_unit_notes_unit_id ON unit_notes (unit_id);
CREATE INDEX ix_baselines_series_id ON baselines (series_id);
CREATE INDEX ix_limits_series_id ON limits (series_id);
CREATE INDEX ix_points_in_order ON points (series_id, taken_at, id);
CREATE INDEX ix_points_unsigned ON points (series_id, verdict) WHERE signed_by IS NULL;
CREATE INDEX ix_film_notes_point_id ON film_notes (point_id);
CREATE INDEX ix_overrides_point_id ON overrides (point_id);
CREATE INDEX ix_point_jobs_point_id ON point_jobs (point_id);
COMMIT;
