-- The ticket lock of this directory, with NODES threads and one lock. The counters wrap, since Murphi's types are finite.
const
  NODES: 3;
  BUG: false; -- a waiting thread can exit, which advances nowServing

type
  Thread: scalarset(NODES);
  Ticket: 0..NODES;

var
  nextTicket, nowServing: Ticket;
  threads: array[Thread] of record status: enum { Idle, Waiting, Critical }; ticket: Ticket; end;

startstate begin
  nextTicket := 0;
  nowServing := 0;
  for t: Thread do threads[t].status := Idle; end;
end;

ruleset t: Thread do
  rule "TakeTicket" threads[t].status = Idle ==> begin
    threads[t].status := Waiting;
    threads[t].ticket := nextTicket;
    nextTicket := (nextTicket + 1) % (NODES + 1);
  end;
  rule "Enter" threads[t].status = Waiting & threads[t].ticket = nowServing ==> begin threads[t].status := Critical; end;
  rule "Exit" threads[t].status = Critical | BUG & threads[t].status = Waiting ==> begin
    threads[t].status := Idle;
    undefine threads[t].ticket;
    nowServing := (nowServing + 1) % (NODES + 1);
  end;
end;

invariant "MutualExclusion"
  forall a: Thread do forall b: Thread do
    threads[a].status = Critical & threads[b].status = Critical -> a = b
  end end;
