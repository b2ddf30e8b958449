package pages

func (p *Pages) markRoutes() []route { return nil }
