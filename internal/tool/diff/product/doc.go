// Package product merges two versions of a program into programs that the verifier can search.
//
// [New] matches the types, states and fields of the versions, and gives each old type a [Mapping] whose Union has those
// of both. A field that both versions have is one variable. Two whole models side by side would need a proof that each
// pair of counters stays equal, which no finite abstraction gives.
//
// Three programs are built on the unions:
//
//   - [Product.BuildLockstep] runs the old version, and compares the versions of each changed action wherever it is sent.
//   - [Product.BuildStored] runs the old version alone, so its reachable stores are those that a swap can meet.
//   - [Product.BuildDeployment] runs the old version, then the carries, and then the new version. After
//     [Product.IncludeNewTypes] it also has the types that only the new version has.
package product
