// Package lint finds what is doubtful in specs that load, with no search. [Run] applies each of [Rules] to each entity.
// What a guard can and cannot be is decided on the same terms as the verifier uses.
package lint
