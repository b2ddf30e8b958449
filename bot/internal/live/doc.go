// Package live reads what one forge's API and git say now.
package live
