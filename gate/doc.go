// Package gate holds humangate's rules, as plain functions over plain values.
// It does no I/O, reads no clock and draws no random numbers: time and chance
// are parameters.
//
// [Classify] turns git's rows into a [Change], and [Reasons] says why a change
// needs a person. [Decide] is the life of a gate: it takes a pull request's
// [Record], the live [Facts] and the [Input] that has arrived, and returns the
// next record with its audit events. [Record.Status] and [Record.Card] are
// what the forge shows.
//
// Text made here is safe in Markdown and in a terminal alike: whatever someone
// else wrote stands in a code span, with its hidden characters spelled out.
package gate
