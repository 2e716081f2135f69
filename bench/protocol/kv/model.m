-- The sharded key-value store of this directory, with NODES nodes, as many keys, and two values.
const
  NODES: 3;
  BUG: false; -- a message can be delivered twice

type
  Node: scalarset(NODES);
  Key: scalarset(NODES);
  Value: scalarset(2);
  Slot: record present: boolean; value: Value; end;

var
  placed: array[Key] of boolean;
  table: array[Key] of array[Node] of Slot;
  inFlight: array[Key] of array[Node] of Slot; -- by destination

procedure fill(var slot: Slot; value: Value);
begin slot.present := true; slot.value := value; end;

procedure empty(var slot: Slot);
begin slot.present := false; undefine slot.value; end;

startstate begin
  for k: Key do
    placed[k] := false;
    for n: Node do empty(table[k][n]); empty(inFlight[k][n]); end;
  end;
end;

ruleset k: Key; n: Node do
  ruleset v: Value do
    rule "Place" !placed[k] ==> begin placed[k] := true; fill(table[k][n], v); end;
    rule "Put" table[k][n].present ==> begin fill(table[k][n], v); end;
  end;
  ruleset destination: Node do
    rule "Reshard" table[k][n].present ==> begin
      fill(inFlight[k][destination], table[k][n].value);
      empty(table[k][n]);
    end;
  end;
  rule "Deliver" inFlight[k][n].present ==> begin
    fill(table[k][n], inFlight[k][n].value);
    if !BUG then empty(inFlight[k][n]); end;
  end;
end;

invariant "AtMostOneOwner"
  forall k: Key do forall a: Node do forall b: Node do
    table[k][a].present & table[k][b].present -> a = b
  end end end;
