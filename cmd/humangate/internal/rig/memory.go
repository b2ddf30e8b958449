package rig

// Memory returns the MiB that the server has resident now, and the most that it has had.
func (s *server) Memory() (now, peak float64) {
	s.t.Helper()
	resident, most, err := s.process.Memory()
	if err != nil {
		s.t.Fatalf("reading the memory of %s: %v", s.name, err)
	}
	return float64(resident) / (1 << 20), float64(most) / (1 << 20)
}
