// Package migrate rewrites the table dialect of spec files as expressions. [Rewrite] gives a [Plan], and so does
// [InferSenders], which adds `senders` keys.
//
// It knows where things are written and nothing of what they mean: each new text is what the loader has read, printed.
// All other bytes stay as they are.
package migrate
