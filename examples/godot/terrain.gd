extends Sprite2D
## Draws a map with one pixel for each cell.


func show_cells(cells: PackedByteArray, width: int, cell_pixels: float, colours: Array) -> void:
	@warning_ignore("integer_division")
	var image := Image.create_empty(width, cells.size() / width, false, Image.FORMAT_RGB8)
	for y in image.get_height():
		for x in width:
			image.set_pixel(x, y, Color(colours[cells[y * width + x] % colours.size()]))
	texture = ImageTexture.create_from_image(image)
	texture_filter = TEXTURE_FILTER_NEAREST
	centered = false
	scale = Vector2.ONE * cell_pixels
