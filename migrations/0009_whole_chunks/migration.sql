-- A chunk as its file had it, kept once `sample_chunks` holds less of it. Its duplicates count again if the import
-- that they repeat is withdrawn. It has the id of that chunk.
CREATE TABLE whole_chunks (
  id bigint PRIMARY KEY,
  import_id text NOT NULL,
  keys bytea NOT NULL,
  cells bytea NOT NULL
);
CREATE INDEX whole_chunks_import_id_idx ON whole_chunks (import_id);
ALTER TABLE whole_chunks ALTER keys SET STORAGE EXTERNAL, ALTER cells SET STORAGE EXTERNAL;
