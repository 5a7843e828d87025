export default {
  test: {
    globals: true,
    include: ["test/langgraph/validation.vitest.mts"],
    testTimeout: 60_000,
    hookTimeout: 60_000,
    // The built files are run as they ship.
    server: { deps: { external: [/[\\/]dist[\\/]/] } },
  },
};
