package bfs

// successorTables memoizes, for one goroutine, the successors of each group of transitions.
type successorTables struct {
	groups         []transitionGroup
	entries        [][]tableEntry // by group and index
	arena          []uint64
	generator      *successorGenerator
	words          int
	key            []uint64    // whose entry is being computed
	local          bitRelation // of that entry
	closureScratch bitRelation
}

// tableEntry locates a group's successors in the arena. [local, remote) is a bitRelation within the block. [remote,
// end) has, for each other block, the XOR of the two keys, the length of a bitRelation, and that relation. The zero
// entry is not computed yet.
type tableEntry struct{ local, remote, end uint32 }

func newSuccessorTables(l *layout, groups []transitionGroup) *successorTables {
	t := &successorTables{groups: groups, entries: make([][]tableEntry, len(groups)), arena: make([]uint64, 1, 1024), words: l.keyWords}
	for i, g := range groups {
		t.entries[i] = make([]tableEntry, 1<<g.variables.width)
	}
	t.generator = newSuccessorGenerator(l, t.record)
	return t
}

// expandTabulated returns the two parts of a group's entry for key.
func (t *successorTables) lookUp(g int, key []uint64) (local bitRelation, remote []uint64) {
	index := uint32(0)
	for _, part := range t.groups[g].index {
		index |= part.get(key) << (part.offset & 31)
	}
	r := &t.entries[g][index]
	if r.end == 0 {
		*r = t.computeEntry(&t.groups[g], key)
	}
	return t.arena[r.local:r.remote], t.arena[r.remote:r.end]
}

func (t *successorTables) computeEntry(g *transitionGroup, key []uint64) tableEntry {
	const maxArena = 1 << 21
	if len(t.arena) > maxArena {
		t.arena = make([]uint64, 1, maxArena) // a caller may still be reading the old one
		for _, entries := range t.entries {
			clear(entries)
		}
	}
	start := len(t.arena)
	t.key, t.local = key, t.local[:0]
	for i := range g.transitions {
		if transition := &g.transitions[i]; transition.accepts(key, t.generator.allMembers) {
			t.generator.walk(&transition.splitTransition, key, t.generator.allMembers)
		}
	}
	remote := len(t.arena) - start
	t.arena = append(t.arena, t.local...)
	copy(t.arena[start+len(t.local):], t.arena[start:start+remote])
	copy(t.arena[start:], t.local)
	return tableEntry{uint32(start), uint32(start + len(t.local)), uint32(len(t.arena))}
}

func (t *successorTables) record(key []uint64, relation bitRelation) {
	if equalKeys(key, t.key) {
		for i := 1; i < len(relation); i += 2 {
			if relation[i] != 0 {
				t.local = t.local.add(relation[i-1], relation[i])
			}
		}
		return
	}
	for i, word := range key {
		t.arena = append(t.arena, word^t.key[i])
	}
	t.arena = append(append(t.arena, uint64(len(relation))), relation...)
}

// localClosure returns the members reachable from members by tabulated transitions within the block.
func (t *successorTables) localClosure(key []uint64, members uint64) uint64 {
	all := t.closureScratch[:0]
	for g := range t.groups {
		local, _ := t.lookUp(g, key)
		all = append(all, local...)
	}
	t.closureScratch = all
	for added := members; added != 0; members |= added {
		added = all.image(added) &^ members
	}
	return members
}
