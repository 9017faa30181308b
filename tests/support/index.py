"""For tests that write chunks straight into the index."""

# Does what a commit and the index's upkeep would have done.
POST_CHUNKS = """
update groundwell.chunks c set number = n.number
from (select document_id, ordinal, row_number() over () as number from groundwell.chunks) n
where (c.document_id, c.ordinal) = (n.document_id, n.ordinal);
update groundwell.scopes s set (document_count, chunk_count) = (
  select count(*), sum(chunk_count) from groundwell.documents where scope_id = s.id);
update groundwell.scopes set (last_number, posted_through) = (
  select count(*), count(*) from groundwell.chunks);
select groundwell.build_segment(id, 0, last_number) from groundwell.scopes;
"""
