# Makes a .deb and a tarball in build/packages.

in_turn install_packages dpkg-dev file
in_turn compile heed
rm -rf "$build/packages"
in_turn quietly cpack --config "$build/CPackConfig.cmake" -B "$build/packages"
rm -rf "$build/packages/_CPack_Packages"
printf '%s\n' "$build"/packages/*
