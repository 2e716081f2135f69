package verify_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/temper/temper/finding"
	"github.com/temper/temper/internal/testutil/spectest"
	"github.com/temper/temper/spec"
	"github.com/temper/temper/verify"
	"github.com/temper/temper/verify/search"
)

// ruleCase is specs in the shorthand of expandSpec, separated by " | ", and every finding that they give with no solver.
type ruleCase struct{ name, specs, want string }

var ruleCases = []ruleCase{
	// Counters.
	{"a guard at a billion can fire", "T: A B; var n counter 0; Add A do n += 1; End A>B if n >= 1000000000", ""},
	{"a guard at the maximum of int64 can fire", "T: A; var n counter 0; Add A if n < 9223372036854775807 do n += 1", ""},
	{"a sum in a guard bounds the same sum in an effect", "T: A; var n counter 0; Add(k) if n + params.k <= 50000 do n += params.k; invariant I: n <= 50000", ""},
	{"the largest steps give the shortest trace", "T: A; var n counter 0; Add(k) if params.k <= 1000 do n += params.k; invariant I: n <= 2500", "invariant-violated I 3"},
	{"a loop of two requests counts far", "T: A B; var n counter 0; Go A>B do n += 1; Back B>A; invariant I: n < 500", "invariant-violated I 999"},
	{"two counters drift apart", "T: A; var a counter 0; var b counter 0; A do a += 1; B if b < a do b += 1; invariant I: a <= b + 5", "invariant-violated I 6"},
	{"an int can be negative", "T: A B; var x int 0; Set(x) A; Go A>B if x < 0", ""},
	{"an input can be anything", "T: A B; var x int 0; Stay A; Go A>B if x == -77", ""},

	{"the least int64 as an initial value is negative", "T: A B; var x int -9223372036854775808; Go(x) A>B; invariant I: x >= 0", "invariant-violated I 0"},
	{"a type that is not loaded can have any text as its status", "T: A B; var r string ''; Set(r) A; Go A>B if U[r].status == '2030-01-01T00:00:00Z'; invariant I: status != 'B'", "unknown-type U, invariant-violated I 2"},

	// Liveness over counters with no ceiling.
	{"a pool drains", `T: A B; var n counter 0; Join A do n += 1; Leave A do n -= 1; Close A>B if n == 0; liveness L: reaches = ["B"]`, "counter-underflow Leave 1"},
	{"a guarded decrement does not underflow", "T: A; var n counter 0; Join do n += 1; Leave if n > 0 do n -= 1", ""},
	{"a pool drains by a loop", `T: A B C; var n counter 0; Join A do n += 1; Take A>B if n > 0 do n -= 1; Done B>A; Close A>C if n == 0; liveness L: reaches = ["C"]`, ""},
	{"a pool drains by a parameter", `T: A B; var n counter 0; Join(k) A do n += params.k; Leave(k) A do n -= params.k; Close A>B if n == 0; liveness L: reaches = ["B"]`, "counter-underflow Leave 1"},
	{"a far goal is reached", `T: A B; var n counter 0; Add A do n += 1; Close A>B if n >= 5000000; liveness L: reaches = ["B"]`, ""},
	{"an odd pool never drains", `T: A B C; var n counter 0; Join A do n += 1; Seal A>B; Leave B if n >= 2 do n -= 2; Close B>C if n == 0; liveness L: reaches = ["C"]`, "liveness-violated L 2"},
	{"a pool that is odd only when large is no pass", `T: A B C; var n counter 0; Join A do n += 2; Odd A>B if n >= 4 do n += 1; Seal A>B; Leave B if n >= 2 do n -= 2; Close B>C if n == 0; liveness L: reaches = ["C"]`, "liveness-violated L 3"},
	{"a step down that needs a step up is no pass", `T: S A B E; var n counter 1000000; Go S>A do n += 1000; Up A>B do n += 2; Down B>A do n -= 2; End A>E if n <= 1000000; liveness L: reaches = ["E"]`, "unreachable-state E, dead-transition End, liveness-violated L 0"},
	{"a goal that is overshot", `T: A B; var n counter 0; Add A do n += 1; Close A>B if n == 40; liveness L: reaches = ["B"]`, "liveness-violated L 41"},
	{"an unguarded action is always enabled", `T: A B; Go A>B; liveness L: from = ["A"] and has_actions = true`, ""},
	// L is false, but no search builds an array of several ids; docs/proofs.md lists that limit.
	{"two opposite guards on an array of ids are no pass", `U: X Y; Go X>Y | T: A B; Yes A>B if U[u].status == 'X'; No A>B if U[u].status != 'X'; liveness L: from = ["A"] and has_actions = true`, "undecided L"},
	{"a higher bid is always possible", "T: A; var n counter 0; Bid(k) A if params.k > n do n = params.k", ""},
	{"no bid fits under a full ceiling", "T: A; var n counter 0; Bid(k) A if params.k > n && params.k <= 9 do n = params.k", "stuck-state A 1"},
	{"an action that needs a large parameter is not missing", `T: A B; var n counter 0; Add A do n += 1; Seal A>B; Go(k) B>A if params.k == n + 100; liveness L: from = ["B"] and has_actions = true`, ""},

	// A havoc variable lets the model go where the runtime does not, which must not count as a stuck record.
	{"a reaction that the model may skip sets a flag", `B: S; var k string ''; Set(k) | A: S W Done; var ok bool false; Start S>W if count(b in B where b.k == Id) == 0; send A.Set via same_id if count(b in B where b.k == Id) == 0; Set W do ok = true by A; End W>Done if ok; liveness H: from = ["W"] and has_actions = true`, ""},
	{"a reaction that the model may skip starts a timer", `B: S; var k string ''; Set(k) | A: S W Done; Start S>W if count(b in B where b.k == Id) == 0; send A.Arm via same_id if count(b in B where b.k == Id) == 0; Arm W do schedule('Finish', 5) by A; Finish W>Done by timer; liveness L: from = ["W"] and can_reach = ["Done"]`, ""},
	// H and L are true; docs/proofs.md lists the order of a list as a limit.
	{"the order of a list makes no stuck record", `A: S W Done; var xs list []; Start S>W do append(xs, 'a') then append(xs, 'b') then remove_at(xs, 0); End W>Done if 'b' in xs; liveness H: from = ["W"] and has_actions = true`, "undecided H"},
	{"equal lists start a timer", `A: S W Done; var xs list []; var ys list []; Start S>W do append(xs, 'a') then append(ys, 'a'); send A.Arm via same_id if xs == ys; Arm W do schedule('Finish', 5) by A; Finish W>Done by timer; liveness L: eventually = "status != 'W'"`, "undecided L"},
	{"a cascade that passes through a target meets reaches", `A: S W Done; Start S>W; Finish W>Done; send A.Back via same_id; Back Done>S by A; liveness L: from = ["S"] and reaches = ["Done"]`, ""},
	{"a cascade that passes through a target only once does not", `A: S W Done; var n counter 0; Start S>W; Finish W>Done if n == 0 do n = 1; send A.Back via same_id; Back Done>S by A; liveness L: from = ["S"] and reaches = ["Done"]`, "stuck-state W 3, liveness-violated L 2"},
	{"a far block that its new record refuses is dead", `B: S T; Open S>T; Take T | A: S T; var n counter 0; Inc S do n += 1; Go S>T if n >= 30000000; send B.Take via create with on_refusal = "rollback"`, "unreachable-state T, dead-transition Go"},

	// Strings and lists.
	{"two strings that differ stay so", "T: A B; var a string ''; var b string ''; Set(a,b) A; Go A>B if a != b; invariant I: status == 'B' => a != b", ""},
	{"three strings can all differ", "T: A B; var a string ''; var b string ''; var c string ''; Set(a,b,c) A; Go A>B if !empty(a) && !empty(b) && !empty(c) && a != b && b != c; invariant I: status == 'B' => a == c", "invariant-violated I 2"},
	{"a guard reads the old string", "T: A B; var a string ''; Set(a) A; Go(a) A>B if a != ''; invariant I: status == 'B' => a != ''", "invariant-violated I 2"},
	{"members join once and leave", "T: A B; var xs list []; Join(u) A if params.u not in xs do append(xs, params.u); Leave(u) A if params.u in xs do remove(xs, params.u); Go A>B if len(xs) >= 3", ""},
	{"a new member can always be found", `T: A B; var o string ''; var xs list []; Join(u) A if params.u not in xs && params.u != o do append(xs, params.u); Go A>B if len(xs) >= 2; liveness L: reaches = ["B"]; liveness H: from = ["A"] and has_actions = true`, ""},
	{"a child is new only once", `U: X; Init | T: S A B; var o string ''; var xs list []; Make S>A do spawn('U', 'Init', o); Join(u) A if params.u not in xs && params.u == o do append(xs, params.u); Go A>B if len(xs) >= 2 || len(xs) == 0; liveness L: reaches = ["B"]`, "undecided L"},
	// L is true, but its path has one step for each item; docs/proofs.md lists that limit.
	{"a list that every member can leave is no false alarm", `T: A B; var xs list []; Join(u) A do append(xs, params.u); Leave(u) A if params.u in xs do remove(xs, params.u); Close A>B if empty(xs); liveness L: reaches = ["B"]`, "undecided L"},
	{"a member that may not leave is no pass", `T: A B; var xs list []; Join(u) A do append(xs, params.u); Leave(u) A if params.u != 'root' do remove(xs, params.u); Close A>B if empty(xs); liveness L: reaches = ["B"]`, "undecided L"},
	{"the last member stays", "T: A B; var xs list []; Join(u) if params.u not in xs do append(xs, params.u); Go A>B if len(xs) >= 1; Leave(u) if len(xs) > 1 do remove(xs, params.u); invariant I: status == 'B' => len(xs) >= 1", ""},
	{"one who joined twice leaves none", "T: A B; var xs list []; Join(u) do append(xs, params.u); Go A>B if len(xs) >= 1; Leave(u) if len(xs) > 1 do remove(xs, params.u); invariant I: status == 'B' => len(xs) >= 1", "invariant-violated I 4"},
	{"a fixed list allows only its items", "T: A; var xs list ['a','b']; var o string 'a'; Set(o) if params.o in xs; invariant I: o in ['a', 'b']; invariant J: o == 'a'", "invariant-violated J 1"},
	{"each approval needs its own invitation", "T: A B; var xs list []; var ys list []; Invite(u) A do append(xs, params.u); Approve(u) A if params.u in xs && params.u not in ys do append(ys, params.u); Go A>B if len(ys) >= 3; invariant I: status != 'B'", "invariant-violated I 7"},
	{"an owner stays a member", "T: A B; var o string ''; var xs list []; Make(o) A>B do append(xs, params.o); Drop(u) B if params.u != o do remove(xs, params.u); invariant I: status == 'B' => o in xs", ""},
	{"a field gets the value that was just added", "T: A B; var s string ''; var xs list []; Go(s) A>B do append(xs, 'x'); More(w) B do append(xs, params.w); invariant I: s not in xs", "invariant-violated I 1"},
	{"an owner is dropped", "T: A B; var o string ''; var xs list []; Make(o) A>B do append(xs, params.o); Drop(u) B do remove(xs, params.u); invariant I: status == 'B' => o in xs", "invariant-violated I 2"},
	{"the ids of a list can differ in status", "U: X Y; Go X>Y | T: A B; var us list []; Add(u) A do append(us, params.u); Go A>B if !(U[us].status == 'X') && !(U[us].status != 'X'); invariant I: status != 'B'", "invariant-violated I 3"},
	{"two references can be one", "U: X | T: A B; var a string ''; var b string ''; Set(a,b) A; Go A>B if U[a].status == 'X' && U[b].status == 'X'; invariant I: status == 'B' => a != b", "invariant-violated I 2"},

	// A creation and an action in one transaction, where a store constraint refuses the creation alone.
	{"a record that needs its first action for a field invariant exists", "T: A B C; var s string ''; Init(s) A>B; End B>C; field_invariant F: !empty(s); invariant I: status != 'C'", "invariant-violated I 2"},
	{"such a record is never stored in its initial status", "T: A B C; var s string ''; Init(s) A>B; End B>C; field_invariant F: !empty(s); invariant I: status != 'A'", ""},
	{"a first action that no client may send creates no record", "T: A B; var s string ''; Init(s) A>B by integration; field_invariant F: !empty(s); invariant I: status == 'A'", "unreachable-state B, dead-transition Init"},
	{"a first action can be repeated", "T: A; var n counter 0; Add do n += 1; field_invariant F: n > 0; invariant I: n < 5", "invariant-violated I 5"},
	{"a first action can lose a reaction", "U: X Y; Go X>Y; Late Y | T: A B; Init A>B; send U.Late via create; field_invariant F: status != 'A'", "dropped-reaction late X 1"},
	{"a record that needs its first action can be stuck", `T: A B C; var s string ''; Init(s) A>B; End B>C; field_invariant F: !empty(s); liveness L: from = ["C"] and has_actions = true`, "liveness-violated L 2"},
	{"a goal is reached through a creation with an action", `U: X Y; Init X>Y; field_invariant F: status == 'Y' | T: A B; Go(u) A>B if U[params.u].status == 'Y'; liveness L: can_reach = ["B"]`, ""},
	{"a record that needs its first action for a cross-invariant exists", `U: X | T: A B; var u string ''; Init(u) A>B; invariant I: status != 'B' | cross T.*: related(U, u).status in ["X"]`, "invariant-violated I 1"},
	{"such a record satisfies the cross-invariant", `U: X | T: A B; var u string ''; Init(u) A>B; invariant I: U[u].status == 'X' | cross T.*: related(U, u).status in ["X"]`, ""},
	{"a key that a guard reads keeps out a twin", "T: A B C; var k string ''; Go A>B do k = 'x'; Copy(p) A>C if T[params.p].status == 'B' && T[params.p].k == 'x' && k == '' do k = 'x'; key K: k", "unreachable-state C, dead-transition Copy"},
	{"a key that its record never reads counts as erasable", "T: A B C; var k string ''; Go A>B do k = 'x'; Copy(p) A>C if T[params.p].status == 'B' && T[params.p].k == 'x' do k = 'x'; key K: k", "undecided Copy"},
	{"two lists of one length are two keys", "B: S; var xs list []; P do append(xs, 'p') by A; Q do append(xs, 'q') by A; key K: xs | A: S D; Go S>D; send B.P via create; send B.Q via create", ""},
	{"remove_at may take an item that its own step has appended", "A: S D; var xs list []; var ys list []; Go S>D do append(xs, 'a') then remove_at(xs, 0) then ys = xs; invariant I: status == 'D' => 'a' in ys", "invariant-violated I 1"},
	{"a step that a replay merges into a cascade is no witness", "B: S; Ping by A; send A.Nop via same_id with drop_ok = true | A: S W X; var n counter 0; Go S>W; send A.Move via same_id; send A.Sub via same_id; send B.Ping via same_id with drop_ok = true; Move W>X by A; Sub W do n -= 1 by A; Sub X do n -= 1 by A; Nop by B", "needless-drop-ok nop, dead-transition Sub, counter-underflow Sub 1"},
	{"a first action can release a key that is taken", "T: A B C; var k string 'x'; var p string ''; Hold A>B; Rename(k,p) A>C if T[params.p].status == 'B'; key K: k; invariant I: status != 'C'", "invariant-violated I 2"},
	{"such an action still needs its guard", "T: A B C; var k string 'x'; var p string ''; Hold A>B; Rename(k,p) A>C if T[params.p].status == 'B'; key K: k; invariant I: status == 'C' => T[p].status == 'B'", ""},
	{"a first action can create the target of a ref input", "U: X; Touch | T: A B; var u ref '' entity_type='U'; Init A>B if !empty(u) && !(U[u].status == 'X'); send U.Touch via ?u; Wait A; invariant I: status != 'B'", "invariant-violated I 1"},
	{"such a ref names a record at the commit", "U: X; Touch | T: A B; var u ref '' entity_type='U'; Init A>B if !empty(u) && !(U[u].status == 'X'); send U.Touch via ?u; Wait A; invariant I: status == 'B' => U[u].status == 'X'", ""},

	// Warnings.
	{"exhausted retries leave a record stuck", "T: A B; var n counter 0; Go A>B; Retry B>A if n < 2 do n += 1", "stuck-state B 5"},
	{"waiting for another is not stuck", "U: X Y; Go X>Y | T: A B; Go A>B if U[u].status == 'Y'", ""},
	{"a tautology is trivial", "T: A; var b bool false; Set do b = true; invariant I: b || !b", "trivial-invariant I"},
	{"a premise that never holds is vacuous", "T: A; var b bool false; var c bool false; Set do c = true; invariant I: b => c", "vacuous-invariant I"},
	{"a reaction that is always refused", "U: X Y; Go X>Y; Late Y | T: A; Do; send U.Late via create with drop_ok = true", "undeliverable-reaction late"},
	{"a reaction that is sometimes refused", "U: X Y; Go X>Y | T: A; Do; send U.Go via u with drop_ok = true", "missing-target u 1"},
	{"a trigger whose guard never holds", "U: X; Go | T: A B; Do A>B; send U.Go via u if status == 'A'", "dead-trigger go"},
	{"a trigger whose guard holds", "U: X; Go | T: A B; Do A>B; send U.Go via u if status == 'B'", "missing-target u 1"},
	{"statuses in the wrong order", "U: X Y; Go X>Y; Note | T: A B C; First A>B if U[u].status == 'Y'; send U.Note via u; Then B>C if U[u].status == 'X'", "unreachable-state C, dead-transition Then"},
	// Then is dead here too, but u may be an array, and no lemma ranges over its ids; docs/proofs.md lists that limit.
	{"statuses in the wrong order behind an array are no pass", "U: X Y; Go X>Y | T: A B C; First A>B if U[u].status == 'Y'; Then B>C if U[u].status == 'X'", "undecided Then"},
	{"statuses in the right order", "U: X Y; Go X>Y | T: A B C; First A>B if U[u].status == 'X'; Then B>C if U[u].status == 'Y'", ""},
	{"a record can be its own parent", "T: A; Touch; send T.Touch via parent", "cascade-too-deep touch 1, missing-target parent 1"},
	{"a reaction to the parent that sends no other", "T: A; Note; Touch; send T.Note via parent", "missing-target parent 1"},
	{"the target of a drop_ok trigger need not be loaded", "T: A; Do; send Far.Go via far with drop_ok = true", "unknown-target go"},

	// Cascades.
	{"a trigger guard reads what an earlier sibling wrote", "U: X Y; Go X>Y by T; Late X by T | T: A B; Do A>B; send U.Go via same_id; send U.Late via same_id if U[Id].status == 'Y'", "dead-transition Late, dropped-reaction late Y 1"},
	{"a reference refuses a copied list with an empty id", "U: X; var r string ''; var s string ''; Take(s) by T; send U.Copy via same_id; Copy do r = s by U; Use if U[r].status != 'X' | T: A; var xs list []; Add do append(xs, ''); Do; send U.Take via create with args = { s = 'xs' }", "dropped-reaction copy X 2"},
	{"a reaction to itself that is never sent is no witness", "U: X | T: A B; Go A; send T.Inner via same_id if count(u in U where u.k == Id) < 0; Inner A>B by T", "unreachable-state B, dead-trigger inner, dead-transition Inner"},
	{"a reaction to itself that needs another record fires", "U: X | T: A B; Go A; send T.Inner via same_id if count(u in U where u.k == Id) > 0; Inner A>B by T", ""},
	{"a cascade passes through the later state of an ordering", "T: A B C D; Skip A>C; send T.End via same_id; End C>D by T; Go A>B; invariant I: ordering(B, C)", "invariant-violated I 1"},
	{"so does one from another record", "U: X; Do; send T.Skip via same_id; send T.End via same_id | T: A B C D; Skip A,D>C by U; End C>D by U; Go A>B if false; invariant I: ordering(B, C)", "unreachable-state B, dead-transition Go, invariant-violated I 1"},
	{"a cascade passes through the first state of an ordering", "T: A B C; Go A>B; send T.End via same_id; End B>C by T; invariant I: ordering(B, C)", ""},
	{"the later state of an ordering is the initial one", "T: A B; Go A>B; invariant I: ordering(B, A)", "invariant-violated I 0"},
	{"a generated id cannot replace a ref that is set", "U: X; Init | T: A; var n counter 0; var c string ''; var o ref '' entity_type='U'; Make do spawn('U', 'Init', c) then o = c then n += 1; invariant I: n <= 1", ""},
	{"eight hops run", "T: A; var n counter 0; Hop if n < 20 do n += 1; send T.Hop via same_id if n < 9", ""},
	{"a ninth hop is lost", "T: A; var n counter 0; Hop if n < 20 do n += 1; send T.Hop via same_id if n < 10", "cascade-too-deep hop 1"},
	{"siblings read the committed source", "U: X; Take(k) if params.k == 1 | T: A B; var n counter 0; Bump B do n += 1; Do A>B do n = 1; send T.Bump via same_id; send U.Take via u with args = { k = 'n' }", "missing-target u 1"},
	{"a string of digits is a number", "U: X; Take(k) if params.k <= 7 | T: A; Do; send U.Take via u with args = { k = \"'7'\" }", "missing-target u 1"},
	{"a stored string need not be one", "U: X; var n counter 0; Take(k) do n += params.k | T: A; Do(k) if params.k != ''; send U.Take via u with args = { k = 'k' }", "dropped-reaction take X 1, missing-target u 1"},
	{"same_id shares the id", "U: X; Take(who) if params.who == Id | T: A; Do; send U.Take via same_id with args = { who = 'Id' }", ""},
	{"an id that is passed on can be any", "U: X; Take(who) if params.who != 'root' | T: A; Do; send U.Take via u with args = { who = 'Id' }", "dropped-reaction take X 1, missing-target u 1"},
	{"an input reference that is passed on can be any id", "U: X; Take(who) if params.who != 'root' | T: A; Do; send U.Take via u with args = { who = 'u' }", "dropped-reaction take X 1, missing-target u 1"},
	{"a stored reference that is passed on can be any id", "U: X; Take(who) if params.who != 'root' | T: A; Do(u); send U.Take via u with args = { who = 'u' }", "dropped-reaction take X 1"},
	{"a reference that is passed on is not empty", "U: X; Take(who) if params.who != '' | T: A; Do(u); send U.Take via u with args = { who = 'u' }", ""},
	{"a reference is the id of its record", "U: X; Take(who) if params.who == Id | T: A; Do(u); send U.Take via u with args = { who = 'u' }", ""},
	{"an id that meets another can be a literal", "U: X; Take(who) if params.who == Id && params.who != 'root' | T: A; Do(u); send U.Take via u with args = { who = 'u' }", "dropped-reaction take X 1"},
	{"a reference that may be a literal is the id of its record", "U: X; Take(who) if params.who == Id || params.who == 'root' | T: A; Do(u); send U.Take via u with args = { who = 'u' }", ""},
	{"an id that same_id shares may be a literal", "U: X; Take(who) if params.who == Id && (Id != 'root' || params.who == 'root') | T: A; Do; send U.Take via same_id with args = { who = 'Id' }", ""},
	{"an id can equal what a field is set to", "T: A B; var o string 'nobody'; Set do o = 'root'; Go A>B if o == Id", ""},
	{"a reference that a step writes is no input", "U: X; Take(who) if params.who == Id && params.who != 'root' || params.who == 'x' | T: A B; var u string ''; Move A>B do u = 'x'; Do A; send U.Take via u with args = { who = 'u' }", "dead-trigger take"},
	{"a reference that a step overwrites is the id of its record", "U: X; Take(who) if params.who == Id || params.who == 'root' | T: A B; Move(u) A>B if params.u != ''; Do(u) A; send U.Take via u with args = { who = 'u' }", ""},
	{"an id can be an item of a list", "U: X; var banned list [\"root\"]; Take(who) if params.who not in banned | T: A; Do; send U.Take via u with args = { who = 'u' }", "dropped-reaction take X 1, missing-target u 1"},
	{"an id can be an item that a step appends", "T: A B; var l list []; Add do append(l, 'root'); Go A>B if Id in l; invariant I: status == 'A'", "invariant-violated I 2"},
	{"an id can be the name of a state", "T: A B; Go A>B if Id == status; invariant I: status == 'A'", "stuck-state A 0, invariant-violated I 1"},
	{"a new id is none that the record holds", "U: X; Init | T: A B; var child string ''; var other string 'x'; Set(other) A if params.other != ''; Go A>B do spawn('U', 'Init', child); invariant I: child != other", ""},
	{"two new ids differ", "U: X; Init | T: A B C; var a string 'a'; var b string 'b'; One A>B do spawn('U', 'Init', a); Two B>C do spawn('U', 'Init', b); invariant I: a != b", ""},
	{"a trace can generate two ids", "U: X; Init | T: A B C; var c string ''; One A>B do spawn('U', 'Init', c); Two B>C if c != '' do spawn('U', 'Init', c); invariant I: status != 'C' || c == ''", "invariant-violated I 2"},
	{"a new id is no parameter of its request", "U: X; Init(k) if params.k != Id | T: A; Do(k) if params.k != '' do spawn('U', 'Init')", ""},
	{"a given spawn id can equal a parameter", "U: X; Init(k) if params.k != Id | T: A; Do(k) if params.k != '' do spawn('U', 'Init', c, params.k)", "dropped-reaction Do X 1"},
	{"no list holds a new id", "U: X; Init | T: A; var l list []; Do do spawn('U', 'Init', c); send T.Join via same_id with args = { who = 'c' }; Join(who) if params.who not in l do append(l, params.who)", ""},
	{"a list holds a generated id once it is appended", "U: X; Init | T: A; var l list []; Do do spawn('U', 'Init', c); send T.Join via same_id with args = { who = 'c' }; send T.Rejoin via same_id with args = { who = 'c' }; Join(who) do append(l, params.who); Rejoin(who) if params.who not in l", "dropped-reaction rejoin A 1"},
	{"a client can send a generated id", "U: X; Init | T: A B; var child string ''; var other string 'x'; Go A>B do spawn('U', 'Init', child); Set(other) B if params.other != ''; invariant I: child != other", "invariant-violated I 2"},
	{"a static id is the one that is named", "U: X; Take if Id == 'main' | T: A; Do; send U.Take via =main", ""},
	{"another reference can find a record with another id", "U: X; Take if Id == 'main' | S: A; Do; send U.Take via u | T: A; Do; send U.Take via =main", "dropped-reaction take X 1, missing-target u 1"},
	{"two static ids are two", "U: X; Take if Id == 'b'; Other | S: A; Do; send U.Take via =a | T: A; Do; send U.Other via =b", "dropped-reaction take X 1"},
	{"each of two static ids finds its own record", "U: X; Take if Id == 'a'; Other if Id == 'b' | S: A; Do; send U.Take via =a | T: A; Do; send U.Other via =b", ""},
	{"two static ids differ within one cascade", "U: X; Take; send S.Go via s; Other if Id == 'a' | S: A; Go; send U.Other via =b | T: A; Do; send U.Take via =a", "missing-target s 1, dropped-reaction other X 1"},
	{"a static id holds down the cascade", "V: X; Check(who) if params.who == 'main' | U: X Y; Open X>Y; Take if status == 'Y' || Id == 'main'; send V.Check via v if status == 'X' with args = { who = 'Id' } | T: A; Do; send U.Take via =main", "missing-target v 1"},
	{"a type with a static record has others", "U: X; Note; Do if Id != 'main'; send T.Late via t | T: A B; Late B; Do A>B; send U.Note via =main", "dropped-reaction late A 1, missing-target t 1"},
	{"two types with one static id have others", "U: X; Note; Take(who) if params.who == Id | T: A; Note; Do; send U.Take via u with args = { who = 'Id' } | S: A; Go; send U.Note via =main; Be; send T.Note via =main", "dropped-reaction take X 1, missing-target u 1"},
	{"a literal differs from the id chosen for a trace", "T: A; Do; invariant I: Id == 't-1'", "invariant-violated I 0"},
	{"a reference to a type that is not loaded can be any id", "U: X; Take(who) if params.who == 'some-far' | T: A; Do if Far[f].status != 'Q'; send U.Take via u with args = { who = 'f' }", "unknown-type Far, dropped-reaction take X 1, missing-target u 1"},
	{"the inputs of two records can differ", "U: X; var f string ''; Look if Far[f].status == 'Q' | T: A; var f string ''; Look if Far[f].status == 'Q'; invariant I: U[u].f == T[Id].f", "unknown-type Far, unknown-type Far, invariant-violated I 0"},
	{"same_id shares what is known of the id", "U: X; Take if Id != 'root' | T: A; Do if Id != 'root'; send U.Take via same_id", ""},
	{"a guard on a reference constrains the id of its target", "U: X; Take if Id != 'root' | T: A; var u string ''; Do if u != 'root'; send U.Take via u", "missing-target u 1"},
	{"a guard on a reference excludes no other id", "U: X; Take if Id != 'root' | T: A; var u string ''; Do if u != 'admin'; send U.Take via u", "dropped-reaction take X 1, missing-target u 1"},
	{"a tested reference is the id of its record", "U: X; Take(who) if params.who == Id | T: A; var u string ''; Do if u != ''; send U.Take via u with args = { who = 'u' }", "missing-target u 1"},
	{"a reference whose parameter is tested is the id of its record", "U: X; Take(who) if params.who == Id | T: A; Do(u) if params.u != ''; send U.Take via u with args = { who = 'u' }", ""},
	{"a reference that a spawn sets is the id of its record", "U: X; Init; Take(who) if params.who == Id | T: A B; Make A>B do spawn('U', 'Init', u); Do B; send U.Take via u with args = { who = 'u' }", ""},
	{"a reaction to a spawned record can be lost", "U: X Y; Init; Go X>Y; Take(who) X if params.who == Id | T: A B; Make A>B do spawn('U', 'Init', u); Do B; send U.Take via u with args = { who = 'u' }", "dropped-reaction take Y 3"},
	{"a reaction through a reference that moves can be lost", "U: X Y; Go X>Y; Take(who) X if params.who == Id | T: A; var u string ''; Move(u) if params.u != u && params.u == Id; send U.Take via u with args = { who = 'u' }", "dropped-reaction take Y 2"},
	{"a fresh record keeps the initial value of a reference", "U: X; var v string 'x'; Init if v != 'x'; Look if Far[v].status == 'Q' | T: A; Do; send U.Init via create", "unknown-type Far, dropped-reaction init X 1"},
	{"an input reference can be a list", "U: X Y; Go X>Y; Late Y | T: A; Do; send U.Late via create if len(us) > 1 && U[us].status == 'X'", "dropped-reaction late X 1"},
	{"two spawns with one id abort", "U: X; Init | T: A B; var c string ''; var d string ''; Do(a,b) A>B do spawn('U', 'Init', c, params.a) then spawn('U', 'Init', d, params.b); Look if U[a].status == U[b].status; invariant I: status == 'A' || c != d", ""},
	{"a fraction has many spellings", "T: A B; var a float 1.5; var b float '1.50'; Go A>B; Set(a,b) B; invariant I: status == 'B' || a != b", "invariant-violated I 0"},
	{"a reference that a spawn takes as an id can be a literal", "U: X; Init if Id != 'root' | T: A; Do(u) do spawn('U', 'Init', c, params.u); Look if Far[u].status == 'Q'", "dropped-reaction Do X 1, unknown-type Far"},
	{"a reference that another type reads keeps its real value", "U: X; var t string ''; Look if T[t].status == 'A' | T: A; Do; invariant I: U[u].t == Id", "invariant-violated I 0"},
	{"a fresh record has no reference to pass", "U: X; Init; send T.Ack via parent_id with args = { w = 'v' }; Look if Far[v].status == 'Q' | T: A; Ack(w) if params.w != ''; Do do spawn('U', 'Init')", "dropped-reaction ack A 1, unknown-type Far"},
	{"a spawn passes the id of its parent", "U: X; Init by T; send T.Ack via parent_id with args = { w = 't_id' }; Look if T[t_id].status == 'A' | T: A; Ack(w) if params.w != ''; Do do spawn('U', 'Init')", ""},
	{"a client can omit what a spawn passes", "U: X; Init; send T.Ack via parent_id with args = { w = 't_id' }; Look if T[t_id].status == 'A' | T: A; Ack(w) if params.w != ''; Do do spawn('U', 'Init')", "dropped-reaction ack A 1"},
	{"an empty reference of a new record sends nothing", "U: X; Init; send V.Take via v with args = { w = 'v' } | V: X; Take(w) if params.w == Id | T: A; Do do spawn('U', 'Init')", "missing-target v 1"},
	{"some of a list are not all", "U: X Y; Go X>Y | T: A B; var us list []; Add(u) A do append(us, params.u); Go A>B if !empty(us) && !(U[us].status != 'Y'); invariant I: status == 'B' => U[us].status == 'Y'", "invariant-violated I 4"},
	{"a status that holds for all ids of a list is kept", "U: X Y; Go X>Y | T: A B; var us list []; Add(u) A do append(us, params.u); Go A>B if U[us].status == 'Y'; invariant I: status == 'B' => U[us].status == 'Y'", ""},
	{"a mixed list sends its reaction", "U: X Y; Go X>Y | V: P Q; Go P>Q; Late Q | T: A; var us list []; Add(u) do append(us, params.u); Do if !(U[us].status == 'X') && !(U[us].status != 'X'); send V.Late via v", "dropped-reaction late P 3, missing-target v 3"},
	{"a mixed list on the left of => sends its reaction", "U: X Y; Go X>Y | V: P Q; Go P>Q; Late Q | T: A; var us list []; var b bool false; Add(u) do append(us, params.u); Do if (U[us].status == 'X' => b) && (U[us].status != 'X' => b); send V.Late via v", "dropped-reaction late P 3, missing-target v 3"},
	{"a mixed list meets neither side of an or", "U: X Y; Go X>Y | V: P; var us list []; Add(u) do append(us, params.u); Take if empty(us) || U[us].status == 'X' || U[us].status == 'Y' | T: A; Do; send V.Take via v", "dropped-reaction take P 2, missing-target v 1"},
	{"a dangling id in a list has none of the statuses", "U: X Y; Go X>Y | V: P; var us list []; Add(u) do append(us, params.u); Take if empty(us) || U[us].status in ['X', 'Y'] | T: A; Do; send V.Take via v", "dropped-reaction take P 2, missing-target v 1"},
	{"a mixed list fires neither of two triggers", "U: X Y; Go X>Y | V: P Q; One P>Q; Two P,Q>Q; Check Q | T: A B; var us list []; Add(u) A do append(us, params.u); Do A>B if !empty(us); send V.Two via v if U[us].status == 'X'; send V.One via v if U[us].status == 'Y' with drop_ok = true; send V.Check via v", "dropped-reaction check P 2, missing-target v 2"},
	{"a reference that differs from a shared id hides no drop", "U: X Y; Go X>Y; Take(who) X; Ping; send S.Note via same_id | S: A; var u string ''; Note; Do if u != Id; send U.Take via u with args = { who = 'u' }", "dropped-reaction take Y 2, missing-target u 1"},
	{"a guard on the id and a field can refuse a reaction", "U: X; var b bool true; Go do b = false; Take(who) if params.who == Id && b; Ping; send S.Note via same_id | S: A; var u string ''; Note; Do if u != Id; send U.Take via u with args = { who = 'u' }", "dropped-reaction take X 2, missing-target u 1"},
	{"a reaction to a static id can be lost", "U: X Y; Go X>Y; Take X; Ping; send S.Note via same_id | S: A; Note; Do if Id != 'main'; send U.Take via =main", "dropped-reaction take Y 2"},
	{"a shared id is still the one that is named", "U: X; Take if Id == 'main'; Ping; send S.Note via same_id | S: A; Note; Do; send U.Take via =main", ""},
	{"a static record keeps out of what its id forbids", "U: X Y; Go X>Y if Id != 'main'; Take X | S: A; Do; send U.Take via =main", ""},
	{"create_if_missing passes an empty reference", "U: X; Take(who) if params.who == Id | T: A; var u string ''; Set(u); Do; send U.Take via ?u with args = { who = 'u' }", "dropped-reaction take X 1"},
	{"a guard keeps the reference of create_if_missing non-empty", "U: X; Take(who) if params.who == Id | T: A; var u string ''; Set(u); Do if u == 'a' || u == 'b'; send U.Take via ?u with args = { who = 'u' }", ""},
	{"types that differ in letter case have two ids", "Ab: X; Take(who) if params.who == Id | AB: A; Do; send Ab.Take via u with args = { who = 'Id' }", "dropped-reaction take X 1, missing-target u 1"},
	{"an empty reference blocks the only exit", "U: X Y; var l list ['a','b']; var m list ['c','d']; Go X>Y if l == m | T: A B; Out A>B if U[u].status == 'Y'; liveness L: from = ['A'] and reaches = ['B']", "undecided Go, undecided Out, liveness-violated L 0"},
	{"two references to a type that is not loaded can alias", "U: X; Take(a,b) if params.a != params.b | T: A; Do if Far[a].status == Far[b].status; send U.Take via u with args = { a = 'a', b = 'b' }", "unknown-type Far, dropped-reaction take X 1, missing-target u 1"},
	{"a spawn passes its parameters", "U: X Y; Init(k) X>Y if params.k < 5 | T: A; Do(k) if params.k < 6 do spawn('U', 'Init')", "dropped-reaction Do X 1"},
	{"an ordering of the field of a missing record is false", "U: X; var n counter 0; Add do n += 1 | T: A; Do; invariant I: U[u].n < 3", "invariant-violated I 0"},
	{"a related field is read", "U: X; var n counter 0; Add do n += 1 | T: A; Do; invariant I: !(U[u].n >= 3)", "invariant-violated I 3"},
	{"a related input can be anything", "U: X; var c string '' | T: A; Do; invariant I: U[u].c == ''", "invariant-violated I 0"},
}

func loadShorthand(t *testing.T, specs string) *spec.Set {
	t.Helper()
	texts := strings.Split(specs, " | ")
	for i := range texts {
		texts[i] = expandSpec(texts[i])
	}
	return spectest.Of(t, texts...)
}

func TestASmallBudgetChangesNoResult(t *testing.T) {
	t.Parallel()
	for _, c := range sampleRuleCases(20) {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			set := loadShorthand(t, c.specs)
			for _, options := range []verify.Options{{Engine: search.BFS, MaxStates: 3}, {MaxStates: 2, MaxMemory: 20_000}, {Engine: search.Symbolic, MaxMemory: 6_000}} {
				options.Z3 = missingZ3
				report := run(t, set, options)
				for _, f := range report.Findings {
					if f.Severity != finding.Undecided && !strings.Contains(c.want, f.Rule+" "+f.Name) && !strings.Contains(c.want, "undecided") {
						t.Errorf("with %+v: false alarm: %s", options, f.Message)
					}
				}
				if report.Verdict == finding.Pass && regexp.MustCompile(`violated|dropped|too-deep|dead-transition|undecided`).MatchString(c.want) {
					t.Errorf("with %+v: false pass", options)
				}
			}
		})
	}
}

// sampleRuleCases returns all cases, or with -short, one of each stride. The race detector slows them tenfold.
func sampleRuleCases(stride int) (sample []ruleCase) {
	for i, c := range ruleCases {
		if i%stride == 0 || !testing.Short() {
			sample = append(sample, c)
		}
	}
	return sample
}

func TestRules(t *testing.T) {
	t.Parallel()
	for _, c := range sampleRuleCases(4) {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			set := loadShorthand(t, c.specs)
			for _, engine := range []search.Engine{search.Auto, search.Symbolic} {
				if report := run(t, set, verify.Options{Engine: engine, Z3: missingZ3}); summarizeFindings(report) != c.want {
					t.Errorf("engine %q gives %q, want %q, for %s", engine, summarizeFindings(report), c.want, c.specs)
				}
			}
		})
	}
}

func TestACascadeThatExplodesIsUndecided(t *testing.T) {
	t.Parallel()
	text := expandSpec("T: A; var n counter 0; var m counter 1; Add do n += 1; Hop(k) if params.k <= 2 do m -= params.k; " +
		"send T.Hop via same_id with args = { k = 'n' }; send T.Hop via same_id if n != 3 with args = { k = 'n' }")
	report := run(t, spectest.Of(t, strings.Replace(text, `"hop"`, `"first"`, 1)), verify.Options{Z3: missingZ3})
	if !slices.ContainsFunc(report.Findings, func(f finding.Finding) bool {
		return f.Severity == finding.Undecided && f.Name == "Hop" && strings.Contains(f.Help, "branches too widely")
	}) {
		t.Errorf("got %+v", report.Findings)
	}
}

func TestATraceRespectsTheMemoryBudget(t *testing.T) {
	t.Parallel()
	set := loadShorthand(t, "T: A B; var n counter 0; Go A>B do n += 1; Back B>A; invariant I: n < 5000")
	for budget, want := range map[int64]string{64 << 20: "invariant-violated I 9999", 8 << 20: "undecided I"} {
		report := run(t, set, verify.Options{Z3: missingZ3, MaxMemory: budget})
		if summarizeFindings(report) != want || want == "undecided I" && !strings.Contains(report.Findings[0].Help, "too long for the budget") {
			t.Errorf("in %d bytes: got %q, want %q", budget, summarizeFindings(report), want)
		}
	}
}

func TestManyShortTracesRespectTheMemoryBudget(t *testing.T) {
	t.Parallel()
	text := "T: A B; var n counter 0; Go A>B do n += 1; Back B>A"
	for i := range 20 {
		text += fmt.Sprintf("; invariant I%d: n < %d", i, 400+i)
	}
	for budget, fits := range map[int64]bool{64 << 20: true, 4 << 20: false} {
		report := run(t, loadShorthand(t, text), verify.Options{Z3: missingZ3, MaxMemory: budget})
		if len(report.Findings) != 20 || (report.Count(finding.Undecided) == 0) != fits {
			t.Errorf("in %d bytes: got %q", budget, summarizeFindings(report))
		}
	}
}

func TestADeadTransitionReportsItsCause(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		"T: A B; Dead B":       "no record gets to B",
		"T: A; Dead A; Dead A": "an earlier block",
		"T: A; var b bool false; Dead if b && status == 'A'":                        "`b` never holds in A",
		"T: A; var b bool false; Set do b = true; Dead if b && !b && status == 'A'": "`!b` never holds in A together with the clauses before it",
	} {
		report := run(t, spectest.Of(t, expandSpec(text)), verify.Options{Z3: missingZ3})
		if got := report.Findings[len(report.Findings)-1].Message; !strings.Contains(got, want) {
			t.Errorf("%s: got %q, want %q in it", text, got, want)
		}
	}
}
