package lab

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestVersionAtLeast(t *testing.T) {
	v := Version{24, 11, 5}
	assert.True(t, v.AtLeast(24, 11))
	assert.True(t, v.AtLeast(24, 5))
	assert.False(t, v.AtLeast(25, 5))
	assert.True(t, Version{26, 5, 0}.AtLeast(24, 11))
	assert.False(t, Version{24, 5, 12}.AtLeast(24, 11))
}
