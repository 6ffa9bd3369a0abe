/* The same convolution as the reference kernel, as the yardstick for clang. */
typedef unsigned long u64;
typedef unsigned u32;
#define GLOBAL __attribute__((address_space(1)))

__attribute__((amdgpu_kernel)) void convolution(u64 offset, GLOBAL u32 *output, GLOBAL const u32 *input, GLOBAL const float *mask,
                                                u32 width, u32 height, u32 mask_width, u32 mask_height) {
	u32 id = offset + __builtin_amdgcn_workgroup_id_x() * __builtin_amdgcn_workgroup_size_x() + __builtin_amdgcn_workitem_id_x();
	u32 x = id % width, y = id / width, reach_x = (mask_width - 1) / 2, reach_y = (mask_height - 1) / 2;
	u32 left = x < reach_x ? 0 : x - reach_x, right = x + reach_x >= width ? width - 1 : x + reach_x;
	u32 top = y < reach_y ? 0 : y - reach_y, bottom = y + reach_y >= height ? height - 1 : y + reach_y;
	float sum = 0;
	for (u32 i = left; i <= right; i++)
		for (u32 j = top; j <= bottom; j++)
			sum += (float)input[j * width + i] * mask[(j - (y - reach_y)) * mask_width + i - (x - reach_x)];
	output[id] = sum + 0.5f;
}
