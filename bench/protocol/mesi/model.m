-- The MESI protocol of this directory, with NODES caches and one line. A cache can leave any number of PutShared
-- messages in flight, so the sharer count is bounded here, at NODES.
const
  NODES: 3;
  BUG: false; -- an upgrade does not wait for the other sharers

type
  Cache: scalarset(NODES);
  Count: 0..NODES;
  Response: enum { NoResponse, FillShared, FillExclusive, FillModified };
  CacheStatus: enum { Invalid, Reading, Writing, Shared, Exclusive, Modified };

var
  line: enum { Uncached, LineShared, Owned, Invalidating, Recalling };
  sharers, putsShared, putsOwned: Count; -- the last two count messages in flight
  caches: array[Cache] of record status: CacheStatus; response: Response; end;

function canWrite(c: Cache): boolean;
begin return caches[c].status = Exclusive | caches[c].status = Modified; end;

procedure request(c: Cache; status: CacheStatus; response: Response);
begin caches[c].status := status; caches[c].response := response; end;

startstate begin
  line := Uncached;
  sharers := 0;
  putsShared := 0;
  putsOwned := 0;
  for c: Cache do request(c, Invalid, NoResponse); end;
end;

ruleset c: Cache do
  alias status: caches[c].status; response: caches[c].response do
    rule "ReadMissUncached" status = Invalid & line = Uncached ==> begin request(c, Reading, FillExclusive); line := Owned; end;
    rule "ReadMissShared" status = Invalid & line = LineShared & sharers < NODES ==> begin
      request(c, Reading, FillShared);
      sharers := sharers + 1;
    end;
    rule "WriteMiss" status = Invalid & line = Uncached ==> begin request(c, Writing, FillModified); line := Owned; end;
    rule "Upgrade" status = Shared & (sharers = 1 | BUG & sharers > 1) ==> begin
      request(c, Writing, FillModified);
      line := Owned;
      sharers := 0;
    end;
    rule "FillShared" response = FillShared ==> begin request(c, Shared, NoResponse); end;
    rule "FillExclusive" response = FillExclusive ==> begin request(c, Exclusive, NoResponse); end;
    rule "FillModified" response = FillModified ==> begin request(c, Modified, NoResponse); end;
    rule "WriteHit" status = Exclusive ==> begin status := Modified; end;
    rule "Downgrade" canWrite(c) & line = Recalling ==> begin status := Shared; line := LineShared; sharers := 1; end;
    rule "DropShared" status = Shared ==> begin status := Invalid; putsShared := putsShared + 1; end;
    rule "DropOwned" canWrite(c) ==> begin status := Invalid; putsOwned := putsOwned + 1; end;
  end;
end;

rule "Invalidate" line = LineShared ==> begin line := Invalidating; end;
rule "Recall" line = Owned ==> begin line := Recalling; end;
rule "PutShared" putsShared > 0 & (line = LineShared | line = Invalidating) ==> begin
  putsShared := putsShared - 1;
  sharers := sharers - 1;
end;
rule "PutOwned" putsOwned > 0 & (line = Owned | line = Recalling) ==> begin putsOwned := putsOwned - 1; line := Uncached; end;
rule "Reclaim" (line = LineShared | line = Invalidating) & sharers = 0 ==> begin line := Uncached; end;

invariant "SingleWriter"
  forall a: Cache do forall b: Cache do canWrite(a) & canWrite(b) -> a = b end end;
invariant "NoReaderBesideAWriter"
  forall a: Cache do forall b: Cache do canWrite(a) -> caches[b].status != Shared end end;
